# GaitProtector on CASIA-C's first 50 people, sized for a CPU.
#
#   gaitprivacy casia-c PATH/TO/GaitDatasetC-silh
#   gaitprivacy run casia-c

about:
  title: GaitProtector on CASIA-C
  source: >-
    CASIA Gait Database C, Institute of Automation, Chinese Academy of Sciences. Apply to them for it.

input: silhouettes
recordings: resources/casia-c/walks.csv
folder_fps: 25

anonymizers:
  # The paper's protocol. To protect real people, leave `targets` out.
  gaitprotector: {method: gaitprotector, targets: gallery}

recognizers:
  gei: {model: gei}
  gaitgl: {model: gaitgl, size: small}
  deepgaitv2: {model: deepgaitv2, size: small}

splits:
  open-set:
    train:
      subjects: [001, 002, 003, 004, 005, 006, 007, 008, 009, 010, 011, 012, 013, 014, 015,
                 016, 017, 018, 019, 020, 021, 022, 023, 024, 025, 026, 027, 028, 029, 030]
    tests:
      unseen:
        subjects: [031, 032, 033, 034, 035, 036, 037, 038, 039, 040,
                   041, 042, 043, 044, 045, 046, 047, 048, 049, 050]
        gallery: [fn00, fn01]
        probe: [fn02, fn03, fq00, fq01, fs00, fs01, fb00, fb01]
