extends: implicit_causality
version: 1
description: Over 61 Spanish verbs, does the model's choice of pronoun after "because" follow people's bias?
example: el hombre saludó a la mujer porque [él / ella] estaba allí.
citation: Davis & van Schijndel (2021), ACL, and the participants of the norming studies that they draw on.
data: implicit_causality/es
