"""The exact weight update, as a minimum-cost flow solved by successive shortest paths.

The flow runs on the bipartite double cover: node u has a left vertex u and a right vertex n + u, and each edge has two
arcs, from either endpoint's left vertex to the other's right vertex. An edge's weight is the mean flow of its arcs.
Vertex potentials maintain complementary slackness: an arc is saturated if its reduced cost is negative, and empty if
it is positive. Dijkstra's algorithm finds augmenting paths until each vertex has the `target_degree` that its
potential allows.
"""

import numpy as np

from gda_core._utils.jit import jit

_FLOW_TOLERANCE = 1e-11


@jit
def solve_min_cost_flow(
    indptr: np.ndarray,
    indices: np.ndarray,
    edge_indices: np.ndarray,
    cost: np.ndarray,
    initial_potentials: np.ndarray,
    d_min: np.ndarray,
    d_max: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """Return the edge weights in [0, 1] that minimise Σ `cost` · w + `penalty` · (degree outside [`d_min`, `d_max`]).

    Any `initial_potentials` within ±`penalty` give the optimum; nearly optimal ones need fewer augmentations.
    """
    n = len(initial_potentials)
    # Arc 2e leaves the left vertex of edge e's lower endpoint, and arc 2e + 1 that of its higher endpoint.
    flow = np.zeros(2 * len(cost))
    potentials, target_degree, deficit = np.empty(2 * n), np.empty(2 * n), np.empty(2 * n)
    for u in range(n):
        potential, degree = initial_potentials[u], 0.0
        for a in range(indptr[u], indptr[u + 1]):
            if cost[edge_indices[a]] < potential + initial_potentials[indices[a]]:
                flow[2 * edge_indices[a]] = flow[2 * edge_indices[a] + 1] = 1.0
                degree += 1
        lower = 0.0 if potential >= penalty else d_min[u] if potential >= 0 else d_max[u]
        upper = np.inf if potential <= -penalty else d_max[u] if potential <= 0 else d_min[u]
        for vertex in (u, n + u):
            potentials[vertex], target_degree[vertex] = potential, min(max(degree, lower), upper)
            deficit[vertex] = target_degree[vertex] - degree

    distance = np.full(2 * n, np.inf)
    parent, parent_arc = np.empty(2 * n, np.int64), np.empty(2 * n, np.int64)
    visited = np.empty(2 * n, np.int64)
    keys, items = np.empty(2 * len(indices) + 2), np.empty(2 * len(indices) + 2, np.int64)
    for root in range(2 * n):
        while abs(deficit[root]) > _FLOW_TOLERANCE:
            # Degrees and potentials change by `direction` in the root's partition, and by its negative in the other.
            direction = 1.0 if deficit[root] > 0 else -1.0
            distance[root], visited[0], n_visited = 0.0, root, 1
            heap_size = _push_heap(keys, items, np.int64(0), 0.0, root)
            best_distance, end, capacity, changes_target = np.inf, root, 0.0, True
            while heap_size and keys[0] < best_distance:
                key, vertex = keys[0], items[0]
                heap_size = _pop_heap(keys, items, heap_size)
                if key > distance[vertex]:
                    continue
                is_right = vertex >= n
                sign = direction if is_right == (root >= n) else -direction
                if sign * deficit[vertex] < -_FLOW_TOLERANCE:
                    best_distance, end, capacity, changes_target = key, vertex, abs(deficit[vertex]), False
                    break
                u, side_offset = (vertex - n, 0) if is_right else (vertex, n)
                potential, slack = _find_target_breakpoint(target_degree[vertex], sign, d_min[u], d_max[u], penalty)
                if key + max(sign * (potential - potentials[vertex]), 0.0) < best_distance:
                    best_distance, end, capacity = (
                        key + max(sign * (potential - potentials[vertex]), 0.0),
                        vertex,
                        slack,
                    )
                for a in range(indptr[u], indptr[u + 1]):
                    arc, head = 2 * edge_indices[a] + ((u > indices[a]) != is_right), indices[a] + side_offset
                    if (1 - flow[arc] if sign > 0 else flow[arc]) > _FLOW_TOLERANCE:
                        new_distance = key + max(
                            sign * (cost[edge_indices[a]] - potentials[vertex] - potentials[head]), 0.0
                        )
                        if new_distance < min(distance[head], best_distance):
                            if distance[head] == np.inf:
                                visited[n_visited] = head
                                n_visited += 1
                            distance[head], parent[head], parent_arc[head] = new_distance, vertex, arc
                            heap_size = _push_heap(keys, items, heap_size, new_distance, head)

            for index in range(n_visited):
                vertex = visited[index]
                potentials[vertex] += (direction if (vertex >= n) == (root >= n) else -direction) * max(
                    best_distance - distance[vertex], 0.0
                )
                distance[vertex] = np.inf
            end_sign = direction if (end >= n) == (root >= n) else -direction
            amount, vertex, sign = min(abs(deficit[root]), capacity), end, end_sign
            while vertex != root:
                amount = min(amount, flow[parent_arc[vertex]] if sign > 0 else 1 - flow[parent_arc[vertex]])
                vertex, sign = parent[vertex], -sign
            vertex, sign = end, end_sign
            while vertex != root:
                flow[parent_arc[vertex]] -= sign * amount
                vertex, sign = parent[vertex], -sign
            deficit[root] -= direction * amount
            if changes_target:
                target_degree[end] -= end_sign * amount
            else:
                deficit[end] += end_sign * amount

    weights = np.empty(len(cost))
    for e in range(len(cost)):
        weight = (flow[2 * e] + flow[2 * e + 1]) / 2
        weights[e] = 0.0 if weight < _FLOW_TOLERANCE else min(weight, 1.0)
    return weights


@jit
def _find_target_breakpoint(
    target_degree: float, sign: float, d_min: float, d_max: float, penalty: float
) -> tuple[float, float]:
    """Return the potential at which `target_degree` may decrease (`sign` > 0) or increase, and by how much."""
    if sign > 0:
        if target_degree > d_max + _FLOW_TOLERANCE:
            return -penalty, target_degree - d_max
        return (0.0, target_degree - d_min) if target_degree > d_min + _FLOW_TOLERANCE else (penalty, np.inf)
    if target_degree < d_min - _FLOW_TOLERANCE:
        return penalty, d_min - target_degree
    return (0.0, d_max - target_degree) if target_degree < d_max - _FLOW_TOLERANCE else (-penalty, np.inf)


@jit
def _push_heap(keys: np.ndarray, items: np.ndarray, heap_size: int, key: float, item: int) -> int:
    index = heap_size
    while index and keys[(index - 1) // 2] > key:
        keys[index], items[index] = keys[(index - 1) // 2], items[(index - 1) // 2]
        index = (index - 1) // 2
    keys[index], items[index] = key, item
    return heap_size + 1


@jit
def _pop_heap(keys: np.ndarray, items: np.ndarray, heap_size: int) -> int:
    heap_size -= 1
    index, child = 0, 1
    while child < heap_size:
        child += child + 1 < heap_size and keys[child + 1] < keys[child]
        if keys[child] >= keys[heap_size]:
            break
        keys[index], items[index] = keys[child], items[child]
        index, child = child, 2 * child + 1
    keys[index], items[index] = keys[heap_size], items[heap_size]
    return heap_size
