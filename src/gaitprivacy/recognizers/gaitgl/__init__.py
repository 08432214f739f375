"""GaitGL (Lin et al., ICCV 2021): 3-D convolutions on the whole body and on slabs of it."""
