# The mangled names already give the types. These add names, and make the inputs read-only.
diffuse(next []float32, now const []float32, n int32)
sum(total []float32, values const []float32, n int32)
