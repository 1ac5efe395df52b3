// How the libraries' benchmarks compare results that need not be equal to the bit.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// Ends the program unless the squared error is at most the tolerance times the squared result.
inline void require_close(const std::string &name, const std::vector<float> &found,
                          const std::vector<float> &expected, double tolerance)
{
    double error = 0, magnitude = 0;
    for (size_t i = 0; i < expected.size(); i++) {
        const double wanted = expected[i], difference = found.at(i) - wanted;
        error += difference * difference;
        magnitude += wanted * wanted;
    }
    if (magnitude > 0 && error <= tolerance * magnitude)
        return;
    fprintf(stderr, "%s: the relative squared error is %g, and at most %g is allowed\n",
            name.c_str(), error / magnitude, tolerance);
    exit(1);
}
