// Square roots by Newton's method.

// Defect: float32 cannot come that close, so most threads never leave the loop.
__global__ void square_root(const float* in, float* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  float root = 1 + in[i];
  while (fabsf(root * root - in[i]) > 1e-12F) root = (root + in[i] / root) / 2;
  out[i] = root;
}

// Corrected: the estimates fall towards the root from above, so the loop ends when one does not.
__global__ void square_root_corrected(const float* in, float* out, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= size) return;
  float root = INFINITY;
  for (float next = 1 + in[i]; next < root; next = (root + in[i] / root) / 2) root = next;
  out[i] = root;
}
