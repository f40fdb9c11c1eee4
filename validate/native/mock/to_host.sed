# Turns what only nvcc understands into uses of device.h.
s/(\w+)<<</mock::launch(\1, /
s/>>>/)/
s/asm volatile\(.*globaltimer.*\((\w+)\)\);/\1 = mock::clock_ns();/
s/extern __shared__ (\w+) (\w+)\[\];/\1 *\2 = static_cast<\1 *>(mock::shared_memory());/
