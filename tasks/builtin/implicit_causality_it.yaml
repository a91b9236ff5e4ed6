extends: implicit_causality
version: 1
description: Over 40 Italian verbs, does the model's choice of pronoun after "because" follow people's bias?
example: l'uomo saluta la donna a causa del tipo di persona che [egli / ella] è.
citation: Davis & van Schijndel (2021), ACL, and the participants of the norming studies that they draw on.
data: implicit_causality/it
