// A randomized search tree: recursion, structures, and calls through a pointer.

#include <stdlib.h>

#include "benchmark.h"

enum { COUNT = 20000 };

typedef struct Node {
    uint32_t key, priority;
    struct Node *children[2];
} Node;

static Node *insert(Node *tree, Node *node) {
    if (!tree) return node;
    int side = node->key > tree->key;
    Node *child = tree->children[side] = insert(tree->children[side], node);
    if (child->priority <= tree->priority) return tree;
    tree->children[side] = child->children[!side];
    child->children[!side] = tree;
    return child;
}

static uint64_t fold(const Node *tree, uint64_t (*combine)(uint64_t, uint32_t), uint64_t value) {
    if (!tree) return value;
    return fold(tree->children[1], combine, combine(fold(tree->children[0], combine, value), tree->key));
}

static uint64_t mix(uint64_t hash, uint32_t key) { return hash * 31 + key; }

static uint64_t count_odd(uint64_t count, uint32_t key) { return count + key % 2; }

int64_t run(void) {
    Node *nodes = calloc(COUNT, sizeof *nodes), *tree = NULL;
    uint32_t seed = 2;
    for (int i = 0; i < COUNT; i++) {
        nodes[i].key = next_random(&seed);
        nodes[i].priority = next_random(&seed);
        tree = insert(tree, &nodes[i]);
    }
    uint64_t checksum = fold(tree, mix, fold(tree, count_odd, 0));
    free(nodes);
    return (int64_t) (checksum >> 1);
}
