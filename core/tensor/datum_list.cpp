// A weight-balanced tree, ordered by index. Nodes are immutable: an edit copies the path from the root.
#include "tensor/datum_list.h"

#include <span>
#include <utility>

#include "support/error.h"
#include "tensor/datum.h"

namespace lathe {

struct DatumListNode {
  std::shared_ptr<const DatumListNode> left;
  std::shared_ptr<const Datum> item;
  std::shared_ptr<const DatumListNode> right;
  size_t size;
};

namespace {

using Tree = std::shared_ptr<const DatumListNode>;
using ItemPtr = std::shared_ptr<const Datum>;

// With these two values, one single or double rotation restores the balance after any insertion or erasure
// (Hirai and Yamamoto, "Balancing weight-balanced trees", 2011).
constexpr size_t kMaxWeightRatio = 3;
constexpr size_t kDoubleRotationRatio = 2;

size_t get_size(const Tree& tree) { return tree ? tree->size : 0; }
size_t get_weight(const Tree& tree) { return get_size(tree) + 1; }

Tree make_node(Tree left, ItemPtr item, Tree right) {
  const size_t size = get_size(left) + 1 + get_size(right);
  return std::make_shared<DatumListNode>(std::move(left), std::move(item), std::move(right), size);
}

Tree make_balanced_node(const Tree& left, const ItemPtr& item, const Tree& right) {
  if (get_weight(right) > kMaxWeightRatio * get_weight(left)) {
    const Tree& inner = right->left;
    if (get_weight(inner) < kDoubleRotationRatio * get_weight(right->right)) {
      return make_node(make_node(left, item, inner), right->item, right->right);
    }
    return make_node(make_node(left, item, inner->left), inner->item,
                     make_node(inner->right, right->item, right->right));
  }
  if (get_weight(left) > kMaxWeightRatio * get_weight(right)) {
    const Tree& inner = left->right;
    if (get_weight(inner) < kDoubleRotationRatio * get_weight(left->left)) {
      return make_node(left->left, left->item, make_node(inner, item, right));
    }
    return make_node(make_node(left->left, left->item, inner->left), inner->item, make_node(inner->right, item, right));
  }
  return make_node(left, item, right);
}

Tree build_tree(std::span<Datum> items) {
  if (items.empty()) return nullptr;
  const size_t middle = items.size() / 2;
  return make_node(build_tree(items.first(middle)), std::make_shared<Datum>(std::move(items[middle])),
                   build_tree(items.subspan(middle + 1)));
}

const ItemPtr& get_item(const Tree& tree, size_t index) {
  const size_t left_size = get_size(tree->left);
  if (index == left_size) return tree->item;
  return index < left_size ? get_item(tree->left, index) : get_item(tree->right, index - left_size - 1);
}

Tree insert_item(const Tree& tree, size_t index, const ItemPtr& item) {
  if (!tree) return make_node(nullptr, item, nullptr);
  const size_t left_size = get_size(tree->left);
  if (index <= left_size) return make_balanced_node(insert_item(tree->left, index, item), tree->item, tree->right);
  return make_balanced_node(tree->left, tree->item, insert_item(tree->right, index - left_size - 1, item));
}

Tree erase_item(const Tree& tree, size_t index) {
  const size_t left_size = get_size(tree->left);
  if (index < left_size) return make_balanced_node(erase_item(tree->left, index), tree->item, tree->right);
  if (index > left_size) {
    return make_balanced_node(tree->left, tree->item, erase_item(tree->right, index - left_size - 1));
  }
  if (!tree->right) return tree->left;
  return make_balanced_node(tree->left, get_item(tree->right, 0), erase_item(tree->right, 0));
}

}  // namespace

DatumList::DatumList(std::vector<Datum> items) : root_(build_tree(items)) {}

size_t DatumList::size() const { return get_size(root_); }

const Datum& DatumList::operator[](size_t index) const {
  LATHE_ASSERT(index < size());
  return *get_item(root_, index);
}

void DatumList::insert(size_t index, Datum item) {
  LATHE_ASSERT(index <= size());
  root_ = insert_item(root_, index, std::make_shared<Datum>(std::move(item)));
}

void DatumList::erase(size_t index) {
  LATHE_ASSERT(index < size());
  root_ = erase_item(root_, index);
}

}  // namespace lathe
