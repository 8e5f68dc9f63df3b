// Lengths are in Schwarzschild radii, with the hole at the origin and its disc in the plane y = 0.

// Where the picture is taken from.
struct Camera {
  float distance;
  float tilt; // in radians above the disc
  float zoom;
};

// A ring of hot gas that orbits the hole.
struct Disc {
  float inner, outer;
};

__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 step(float3 a, float3 b, float t) { return {a.x + t * b.x, a.y + t * b.y, a.z + t * b.z}; }

// glow returns the light of the gas at p, for a ray that leaves the camera along v. Gas that comes towards us is brighter.
__device__ float glow(Disc disc, float3 p, float3 v) {
  float r = sqrtf(dot(p, p));
  float edge = __saturatef(2 * (r - disc.inner)) * __saturatef(__fdividef(disc.outer - r, disc.outer - disc.inner));
  float rings = 0.8f + 0.13f * __sinf(7 * r) + 0.07f * __sinf(19 * r);
  float doppler = 1 + (p.x * v.z - p.z * v.x) * rsqrtf(2 * r * r * r * dot(v, v));
  return __fdividef(9 * edge * rings * doppler * doppler * doppler, r);
}

// Each thread follows one ray of light backwards from the camera, as gravity bends it, and colours one pixel.
__global__ void render(Camera camera, Disc disc, unsigned char *rgba, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;

  float scale = __fdividef(1, camera.zoom * width), right = (x - 0.5f * width) * scale, up = (0.5f * height - y) * scale;
  float s = __sinf(camera.tilt), c = __cosf(camera.tilt);
  float3 p = {0, camera.distance * s, -camera.distance * c}, v = {right, up * c - s, up * s + c};
  float spin = dot(p, p) * dot(v, v) - dot(p, v) * dot(p, v), light = 0, clear = 1;

  for (int i = 0; i < 400; i++) {
    float r2 = dot(p, p), near = rsqrtf(r2), dt = 0.05f * r2 * near;
    if (r2 < 1 || r2 > 2 * camera.distance * camera.distance) break;
    v = step(v, p, -1.5f * spin * dt * near * near * near * near * near);
    if (p.y * (p.y + dt * v.y) < 0) {
      float gas = glow(disc, step(p, v, __fdividef(-p.y, v.y)), v);
      light += clear * gas;
      clear *= __expf(-2.5f * gas);
    }
    p = step(p, v, dt);
  }

  // More light goes from red through yellow to white.
  uchar4 pixel = {0, 0, 0, 255};
  pixel.x = 255 * (1 - __expf(-2.6f * light));
  pixel.y = 255 * (1 - __expf(-0.75f * light));
  pixel.z = 255 * (1 - __expf(-0.09f * light * (1 + light)));
  reinterpret_cast<uchar4 *>(rgba)[y * width + x] = pixel;
}
