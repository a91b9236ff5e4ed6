extends: implicit_causality
version: 1
description: Over 49 Chinese verbs, does the model's choice of pronoun after "because" follow people's bias?
example: 男人感谢女人因为[他 / 她]在那里。
citation: Davis & van Schijndel (2021), ACL, and the participants of the norming studies that they draw on.
data: implicit_causality/zh
text: '{{clause}}{{pronoun}}{{ending}}'
