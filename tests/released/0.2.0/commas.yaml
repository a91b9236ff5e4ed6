description: Does a comma make the second verb more expected?
data: {source: commas.csv, header_row: 0, rows_per_item: 2}
item: item_number
text: '{{2}} {{verb}} {{ending | optional}}'
regions: {verb: '{{3}}', ending: '{{4 | optional}}'}
conditions: {comma: '{{1}}'}
start_token: auto
score: {slot: [verb, ending]}
metrics:
  at_the_verb: {holds: with.verb > without.verb, chance: 0.5, human: above chance, human_basis: predicted}
  in_all: {mean: with - without, by: region}
