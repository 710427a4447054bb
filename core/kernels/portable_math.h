// Elementary functions that give the same bits on every platform, which those of the C library do not.
//
// They are made of correctly rounded IEEE operations alone, are accurate to a few units in the last place, and treat
// zeros, infinities and NaN as C specifies. Only the sign and payload of a NaN may differ between platforms.
#pragma once

namespace lathe::math {

double exp(double x);
double expm1(double x);
double log(double x);
double log1p(double x);
// Exact if `y` is 0.5 or an integer, and a double holds the result.
double pow(double x, double y);

double sin(double x);
double cos(double x);
double tan(double x);
double asin(double x);
double acos(double x);
double atan(double x);

double sinh(double x);
double cosh(double x);
double tanh(double x);
double asinh(double x);
double acosh(double x);
double atanh(double x);

double erf(double x);

}  // namespace lathe::math
