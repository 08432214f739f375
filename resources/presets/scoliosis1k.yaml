# Whether a scoliosis classifier still works after GaitProtector. It needs a GPU.
# Put one of the data set's partition files at resources/scoliosis1k/partition.json, and:
#
#   gaitprivacy scoliosis1k PATH/TO/Scoliosis1K-pkl
#   gaitprivacy run scoliosis1k

about:
  title: Scoliosis1K
  source: Scoliosis1K (Zhou et al., MICCAI 2024). Its authors give it out under an agreement.
  notes:
    - Each id has one sequence, whose halves are the gallery and the probe. That is a shortcut.
    - Ids name sequences, not people, so one person may have several.

input: silhouettes
recordings: resources/scoliosis1k/walks.csv

anonymizers:
  gaitprotector: {method: gaitprotector}

recognizers:
  gei: {model: gei}
  gaitgl: {model: gaitgl, size: small}

classifier: {model: sconet}

splits:
  published:
    partition: resources/scoliosis1k/partition.json
    gallery: [first-half]
    probe: [second-half]
