"""Size a kernel's launch grid."""

import triton

assert triton.cdiv(1000, 256) == 4
