#pragma once

#include <numeric>
#include <vector>

namespace joulepod {

/// Union-find over the numbers from 0. `find` gives the member that represents a set.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int find(int member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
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
