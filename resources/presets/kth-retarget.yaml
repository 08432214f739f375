# Retarget on KTH, in two folds over all its people. kth.yaml says how to get the videos.

about:
  title: Retarget on KTH
  source: KTH action database (Schüldt, Laptev and Caputo, ICPR 2004), for non-commercial use.

recordings: resources/kth/walks.csv
pose: {weights: yolo11n-pose.pt, imgsz: 320}
segmentation: {weights: yolo11n-seg.pt, imgsz: 256}

anonymizers:
  retarget: {method: retarget}

recognizers:
  linear: {model: linear}
  gei: {model: gei}
  gpgait: {model: gpgait++, size: small}
  gaitgl: {model: gaitgl, size: small, checkpoint_every: 2000}

splits:
  everyone: {folds: 2, gallery: [d1], probe: [d2, d3, d4]}

# Linking would add half as much training again, and 19 people are too few to clear it anyway.
attacks: [naive, informed, retrained]
