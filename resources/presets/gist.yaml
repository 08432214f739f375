# Does a clinical gait survive GaitProtector? Six gaits of ten people, sized for a CPU.
#
#   gaitprivacy gist PATH/TO/Pathological_Gaits
#   gaitprivacy run gist

about:
  title: GaitProtector on the GIST pathological gaits
  source: >-
    Jun, Lee, Lee, Lee and Kim, "Pathological gait classification using Kinect v2 and gated
    recurrent neural networks", IEEE Access 8, 2020.
  notes:
    - The pathologies are acted, and the silhouettes are drawn from Kinect skeletons.

input: silhouettes
recordings: resources/gist/silhouettes.csv

anonymizers:
  # A smaller change than the default keeps the gait's class. These people differ little in shape.
  gaitprotector: {method: gaitprotector, targets: gallery, overlap: 0.9}

recognizers:
  gei: {model: gei}
  gaitgl: {model: gaitgl, size: small}

# Surrogates may not learn from anyone who is tested. For the other fold, exchange the two lists.
splits:
  open-set:
    train: {subjects: [01, 02, 03, 04, 05]}
    tests:
      unseen: {subjects: [06, 07, 08, 09, 10], gallery: [t1], probe: [t2, t3, t4, t5, t6]}
