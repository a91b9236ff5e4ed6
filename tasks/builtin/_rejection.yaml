# What the four tasks of Kim et al. share. verb1 is the auxiliary of vp1, and verb2 of vp2.
citation: >-
  Kim, Yu & Ettinger (2022). "No, they did not": Dialogue response dynamics in pre-trained language models. COLING.
licence: MIT
corpus: Kim et al. 2022
data: kim2022
item: id
text: '{{name1}} said, "{{subj}}, who {{vp1}}, {{vp2}}," and {{name2}} replied, "{{header}}, {{prn}} {{aux}} not."'
conditions:
  header: {no: No, wait_no: Wait no}
  aux: {embedded: '{{verb1}}', main: '{{verb2}}'}
# As in the paper, GPT-2 reads a sentence with no start token.
start_token: if_needed
score: {causal: sentence_mean, masked: {slot: aux}}
