# The study in "Privacy Beyond the Face: Assessing Gait Privacy Through Realistic Anonymization in
# Industrial Monitoring", for recordings of the same design: 10 people, 6 scenes, 11 walks a scene.
#
#   snakemake --cores all --configfile resources/presets/industrial.yaml

about:
  title: The industrial study
  source: >-
    The design of "Privacy Beyond the Face: Assessing Gait Privacy Through Realistic Anonymization
    in Industrial Monitoring". Its recordings are not public; supply your own.
  notes:
    - "Assumed: the gallery is nm-01; the paper names none. That takes one probe scene from the open
      set, and for the mixed set's seen people the gallery is also training data."
    - "Assumed: “on ANON” means an anonymized gallery as well as anonymized probes."
    - "Assumed: GPGait++'s defaults are its CASIA-B recipe, whose four people a batch the paper
      keeps. The only configuration that it names is CCPG's; `recipe: ccpg` selects that."
    - "Assumed: the learning-rate schedule was shortened to the 25,000 iterations."
    - "Assumed: each probe takes the name of its nearest gallery walk, at any heading."
    - Each walk is embedded alone. The original toolbox, on one GPU, joins four at a time.
    - Recognizers are not given frames in which the walker is cut by the picture's edge or poorly
      seen. The paper does not say that it left any out.
    - The naive, linking and path attacks, and the untrimmed control, are additions.
    - Displacement covers every paired frame. The paper's table covers 22,665, and does not say which.
    - DeepPrivacy2 runs as FB_cse with its defaults and tracking, and fails open as the original does.

recordings: "videos/original/{subject}/{scene}/{sequence}.mp4"

# The study removed lens distortion with the maker's intrinsics. Give your camera's:
# camera: {width: 1280, height: 720, fx: ..., fy: ..., cx: ..., cy: ..., distortion: [...]}

pose: {weights: yolo11m-pose.pt, imgsz: 640}

anonymizers:
  # Like the original, it leaves a person whom it misses as they are. coverage.csv counts those frames.
  dp2: {method: deepprivacy2, fail_closed: false}

# Of each pair, keep only the longest unbroken run of frames with a pose on both sides.
pairing: common-run

recognizers:
  gpgait:
    model: gpgait++
    recipe: casia-b
    batch_people: 4
    batch_walks: 5
    iterations: 25000
    checkpoint_every: 1000

splits:
  open-set:
    train:
      subjects: &seen ["01", "02", "03", "04", "05", "06", "07"]
    tests:
      unseen:
        subjects: &unseen ["08", "09", "10"]
        gallery: [nm-01]
        probe: [nm-02, ob-01, ob-02, cl-01, ch-01]
  mixed-set:
    train:
      subjects: *seen
      scenes: [nm-01, nm-02, ob-01, ch-01]
    tests:
      seen: {subjects: *seen, gallery: [nm-01], probe: [ob-02, cl-01]}
      unseen: {subjects: *unseen, gallery: [nm-01], probe: [ob-02, cl-01]}
      combined:
        subjects: ["01", "02", "03", "04", "05", "06", "07", "08", "09", "10"]
        gallery: [nm-01]
        probe: [ob-02, cl-01]

seeds: [0]
