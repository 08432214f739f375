# Real walking video that anyone can download, sized for two CPU cores.
#
#   gaitprivacy kth
#   snakemake --cores all --configfile resources/presets/kth.yaml
#
# With a copy of the videos, put it in resources/kth before `gaitprivacy kth`. With a sheet of your
# own, skip that command and add: --config recordings=/data/kth/walks.csv

about:
  title: KTH walks
  source: >-
    KTH action database (Schüldt, Laptev and Caputo, ICPR 2004), for non-commercial use.
    `gaitprivacy kth` downloads it from https://www.csc.kth.se/cvap/actions/.
  notes:
    - The videos are grey and 160×120. People enter and leave at the edges.
    - "Scenes: d1 outdoors, d2 diagonal, d3 other clothes, d4 indoors. The walks of one video share
      clothes and background, so the gallery and the probes come from different videos."

recordings: resources/kth/walks.csv
pose: {weights: yolo11n-pose.pt, imgsz: 320}
segmentation: {weights: yolo11n-seg.pt, imgsz: 256}

anonymizers:
  face-blur: {method: face-blur}
  blur: {method: blur}
  avatar: {method: avatar}

recognizers:
  linear: {model: linear}
  gpgait: {model: gpgait++, size: small, checkpoint_every: 200}

splits:
  open-set:
    train:
      subjects: ["01", "02", "03", "04", "05", "06", "07", "08", "09", "10", "11"]
    tests:
      unseen:
        subjects: ["12", "13", "14", "15", "16", "17", "18", "19"]
        gallery: [d1]
        probe: [d2, d3, d4]
