# Run it from this folder with: gaitprivacy run study.yaml
# Paths start from the folder in which it runs. Omitted settings take the published defaults.

about:
  title: Gait privacy audit

# A sheet with one row for each walk, or a pattern: "videos/{subject}/{scene}/{sequence}.mp4"
recordings: walks.csv

# To remove lens distortion, give the camera's intrinsics in OpenCV's model.
# camera: {width: 1280, height: 720, fx: 900, fy: 900, cx: 640, cy: 360, distortion: [-0.3, 0.1, 0, 0]}

# Official names are downloaded once; a path is used as it is. yolo11m-* finds more people, and
# yolo11n-* is quicker on a CPU. imgsz is the longer side of the picture that they see.
pose: {weights: yolo11m-pose.pt, imgsz: 640}
segmentation: {weights: yolo11m-seg.pt, imgsz: 640}

# Your name for each anonymizer, and its settings.
anonymizers:
  reencoded: {method: none}  # the noise floor
  face: {method: face-blur}
  avatar: {method: avatar}
  # It removes gait as well as appearance. It is random, so three seeds go into its verdict.
  retarget: {method: retarget, seeds: [0, 1, 2]}
  # vendor: {method: precomputed, path: "anonymized/{subject}/{scene}/{sequence}.mp4"}

recognizers:
  linear: {model: linear}
  gei: {model: gei}  # on silhouettes
  looks: {model: dinov2}  # on pixels; facebook/dinov2-small is downloaded once
  # `size: small` is for a CPU, and `iterations: 25000, batch_walks: 5` is stronger, for a GPU.
  gpgait: {model: gpgait++, iterations: 25000, batch_walks: 5}

# Columns of the sheet that an attacker should not be able to infer.
# attributes: [sex, height]

splits:
  # Cross-validation: everyone is tested once, by recognizers trained on the other half.
  # Clearing an anonymizer takes at least 20 people and 2 probe scenes, and in two folds usually
  # 60 people and 3 scenes, or 50 and 4.
  everyone:
    folds: 2
    # The attacker knows each person from one of their scenes, and looks for them in the others.
    # To choose those yourself, take them from different recordings, if possible on different days:
    # gallery: [day-1]
    # probe: [day-2, day-3]

seeds: [0]
