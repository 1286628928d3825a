/* Results in floating-point registers and in the flags, shown bit for bit. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "varied.h"

/* clang-format off */
#define UNARY(F) \
    F(sin) F(cos) F(tan) F(asin) F(acos) F(atan) F(sinh) F(cosh) F(tanh) F(asinh) F(acosh) \
    F(atanh) F(exp) F(exp2) F(expm1) F(log) F(log2) F(log10) F(log1p) F(logb) F(sqrt) F(cbrt) \
    F(erf) F(erfc) F(tgamma) F(lgamma) F(ceil) F(floor) F(round) F(trunc) F(rint) F(nearbyint) \
    F(j0) F(j1) F(y0) F(y1)
/* clang-format on */
#define BINARY(F) \
    F(pow) F(atan2) F(fmod) F(remainder) F(hypot) F(fdim) F(fmax) F(fmin) F(nextafter) F(copysign)
#define COMPLEX(F) F(cexp) F(clog) F(csqrt) F(csin) F(ccos) F(ctan) F(csinh) F(casin) F(catan)

#define AS_DOUBLE(name) name,
#define AS_FLOAT(name) name##f,
#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static double (*const volatile unary[])(double) = {UNARY(AS_DOUBLE)};
static float (*const volatile unary_float[])(float) = {UNARY(AS_FLOAT)};
static double (*const volatile binary[])(double, double) = {BINARY(AS_DOUBLE)};
static float (*const volatile binary_float[])(float, float) = {BINARY(AS_FLOAT)};
static double complex (*const volatile in_plane[])(double complex) = {COMPLEX(AS_DOUBLE)};
static const volatile double inputs[] = {0.3, -0.7, 1.5, 11.25, 1e-300, 1e22};

static uint64_t mixed(uint64_t hash, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (hash ^ bits) * 1099511628211U % 0xfffffffffffffc5U;
}

/* libgcc's software floating point: assembly that shares code, runs on into its neighbours, and
 * answers in the flags. */
#define SOFT __attribute__((pcs("aapcs")))
SOFT double __aeabi_dsub(double, double), __aeabi_drsub(double, double),
    __aeabi_dmul(double, double), __aeabi_ddiv(double, double);
SOFT float __aeabi_fsub(float, float), __aeabi_fdiv(float, float), __aeabi_i2f(int);
SOFT int __aeabi_dcmplt(double, double), __aeabi_dcmpge(double, double),
    __aeabi_fcmpeq(float, float);

void try_mathematics(FILE *out)
{
    for (size_t i = 0; i < COUNT(inputs); i++) {
        double x = inputs[i];
        double y = inputs[(i + 1) % COUNT(inputs)];
        uint64_t hash = 0;
        for (size_t k = 0; k < COUNT(unary); k++)
            hash = mixed(mixed(hash, unary[k](x)), unary_float[k]((float)x));
        for (size_t k = 0; k < COUNT(binary); k++)
            hash = mixed(mixed(hash, binary[k](x, y)), binary_float[k]((float)x, (float)y));
        for (size_t k = 0; k < COUNT(in_plane); k++)
            hash = mixed(hash, cabs(in_plane[k](x + y * I) / (y + x * I)));
        fprintf(out, "%016llx %.17g %e %lld\n", (unsigned long long)hash, x / y,
                (double)(int64_t)(x * 1e3), (long long)(hash >> 1) % (long long)(i + 3));
        fprintf(out, "%.17g %.17g %.17g %.17g %.9g %.9g %.9g %d %d %d\n", __aeabi_dsub(x, y),
                __aeabi_drsub(x, y), __aeabi_dmul(x, y), __aeabi_ddiv(x, y),
                __aeabi_fsub((float)x, 2), __aeabi_fdiv((float)x, 3), __aeabi_i2f((int)i - 3),
                __aeabi_dcmplt(x, y), __aeabi_dcmpge(x, y), __aeabi_fcmpeq((float)x, 1.5F));
    }
}
