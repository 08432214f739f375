# A simulated cohort that is large enough to clear an anonymizer. It needs no data.
# Everyone walks from door to door. The seed places retarget's grid, so three go into one verdict.
#
#   gaitprivacy run retarget-simulated

about:
  title: Retarget on 50 simulated people

simulate: {people: 70, scenes: [nm-01, nm-02, ob-01, cl-01], headings: [72, 108], fps: 15}
pose: {weights: example, imgsz: 320}
segmentation: {method: background}

anonymizers:
  avatar: {method: avatar}
  retarget: {method: retarget, seeds: [0, 1, 2]}

recognizers:
  linear: {model: linear}
  gei: {model: gei}
  gpgait: {model: gpgait++, size: small, iterations: 400}

splits:
  open-set:
    train:
      subjects: [51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70]
    tests:
      unseen:
        subjects: [01, 02, 03, 04, 05, 06, 07, 08, 09, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
                   21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40,
                   41, 42, 43, 44, 45, 46, 47, 48, 49, 50]
        gallery: [nm-01]
        probe: [nm-02, ob-01, cl-01]
