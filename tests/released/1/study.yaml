simulate: {people: 4, scenes: [nm-01, nm-02], headings: [90], frames: 8}
pose: {weights: example, imgsz: 320}
segmentation: {method: background}
recognizers:
  linear: {model: linear}
  gpgait: {model: gpgait++, size: small, widths: [8, 8, 8, 8], embedding: 4, iterations: 4}
  gaitbase:
    {model: gaitbase, size: small, widths: [4, 4, 4, 4], embedding: 4, iterations: 4, precision: float32}
splits:
  open:
    train: {subjects: [01, 02]}
    tests: {unseen: {subjects: [03, 04], gallery: [nm-01], probe: [nm-02]}}
