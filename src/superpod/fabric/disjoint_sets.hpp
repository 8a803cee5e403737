#pragma once

#include <numeric>
#include <vector>

namespace joulepod {

/// The numbers from 0, each in one set. A set is known by one of its members.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int find(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(int a, int b) {
    const int root = find(a);
    parents_[find(b)] = root;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace joulepod
