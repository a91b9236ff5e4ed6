description: How well word surprisal predicts reading times, in stories and in single sentences. It is not ranked.
tasks:
  - reading_natural_stories
  - reading_devarda
