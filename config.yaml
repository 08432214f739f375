# The example study: simulated walkers, so it needs no data, no download and no GPU.
# It runs when no other study is given. `gaitprivacy init DIR` writes one for your own recordings,
# and docs/configuration.md lists every setting.

about:
  title: Example audit

# The industrial study's camera, with one of its eleven headings and four of its six scenes: two
# normal walks, one with a heavy load, and one in other clothes. Everyone walks 4 m from door to door.
simulate:
  people: 10
  scenes: [nm-01, nm-02, ob-02, cl-01]
  headings: [108]
  fps: 10

# A small model that has seen only simulated walkers. It is refused on other recordings.
pose: {weights: example, imgsz: 320}
# The camera is fixed, so people are whatever differs from the empty scene.
segmentation: {method: background}

# Your name for each anonymizer, and its settings.
anonymizers:
  blur: {method: blur}
  avatar: {method: avatar}
  retarget: {method: retarget}

recognizers:
  linear: {model: linear}
  gei: {model: gei}
  # Long enough to draw the curves. A real study leaves `iterations` out.
  gpgait: {model: gpgait++, size: small, iterations: 40, checkpoint_every: 10}

splits:
  open-set:
    train: {subjects: ["01", "02", "03", "04"]}
    tests:
      # People whom the recognizers have never seen. Their first normal walks are the gallery.
      unseen:
        subjects: ["05", "06", "07", "08", "09", "10"]
        gallery: [nm-01]
        probe: [nm-02, ob-02, cl-01]

seeds: [0]
