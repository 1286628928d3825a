/* Exceptions, streams, containers and backtraces. */
#include <algorithm>
#include <functional>
#include <iomanip>
#include <list>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <unordered_map>
#include <unwind.h>
#include <vector>

#include "varied.h"

namespace
{
struct Shape {
    virtual ~Shape() = default;
    virtual double area() const = 0;
};

struct Square : Shape {
    double area() const override
    {
        return 2.25;
    }
};

struct Circle : Shape {
    double area() const override
    {
        throw std::domain_error("no pi here");
    }
};

std::string trail;

struct Witness {
    char mark;
    ~Witness()
    {
        trail += mark;
    }
};

__attribute__((noinline)) int descend(int depth)
{
    Witness witness{static_cast<char>('a' + depth)};
    if (depth == 0)
        return std::vector<int>(2).at(trail.size() + 2);
    return call_back(descend, depth - 1);
}

__attribute__((noinline)) int pass_on(int depth)
{
    return descend(depth);
}

void try_exceptions(std::ostream &out)
{
    for (int depth = 0; depth < 5; depth++) {
        try {
            try {
                pass_on(depth);
            } catch (const std::out_of_range &) {
                std::throw_with_nested(std::runtime_error(trail));
            }
        } catch (const std::exception &error) {
            out << error.what() << '\n';
        }
    }
    std::vector<std::shared_ptr<Shape>> shapes{std::make_shared<Square>(),
                                               std::make_shared<Circle>()};
    for (const auto &shape : shapes) {
        try {
            out << (dynamic_cast<Square *>(shape.get()) != nullptr) << shape->area() << '\n';
        } catch (const std::logic_error &error) {
            out << error.what() << '\n';
        }
    }
}

void try_containers(std::ostream &out)
{
    std::istringstream words("pear 3 fig 1.5 apple 8 fig 2 quince 0.25");
    std::map<std::string, double> sorted;
    std::unordered_map<std::string, int> counts;
    std::list<double> prices;
    std::string word;
    for (double price; words >> word >> price; prices.push_front(price)) {
        sorted[word] += price;
        counts[word.substr(0, 2).append(2, '!')]++;
    }
    sorted.erase("pear");
    prices.sort(std::greater<>());
    for (const auto &entry : sorted)
        out << std::setw(8) << entry.first << std::setprecision(3) << std::fixed << entry.second
            << std::hex << counts.size() * 100 << std::boolalpha << (prices.front() > entry.second)
            << '\n';
}

_Unwind_Reason_Code note_frame(_Unwind_Context *context, void *out)
{
    *static_cast<std::ostream *>(out) << std::hex << _Unwind_GetIP(context) << ' ';
    return _URC_NO_REASON;
}

__attribute__((noinline)) void try_backtrace(std::ostream &out)
{
    _Unwind_Backtrace(note_frame, &out);
    out << '\n';
}
} // namespace

void try_cxx(FILE *out)
{
    std::ostringstream text;
    try_exceptions(text);
    try_containers(text);
    try_backtrace(text);
    fputs(text.str().c_str(), out);
}
