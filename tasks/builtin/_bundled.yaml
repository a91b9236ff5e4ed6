description: Five tasks on model-written data that comes with Rejoinder.
note: >-
  The bundled suite's stimuli are model-written. It has no plausibility task, because human ratings cannot be made up;
  the standard suite has one.
tasks:
  - bundled_response_selection
  - bundled_header_preference
  - bundled_target_preference
  - bundled_conjunction_recency
  - bundled_ellipsis
