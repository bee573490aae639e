//! Clusters for a machine whose clusters keep to themselves: each tree of values stays in one.

use std::cmp::Reverse;

use petgraph::unionfind::UnionFind;

use crate::backend::schedule::engine::Task;
use crate::backend::schedule::strategy::Assignment;

/// Joins each node with those that only it reads, up to one `share` of a cluster's work, and deals the
/// parts out, largest first, to whichever cluster has least.
pub fn assign(task: Task, share: usize) -> Assignment {
    let (dfg, clusters) = (task.dfg, task.catalog.machine.clusters.len());
    let count = dfg.order.len();
    let (mut partition, mut sizes) = (UnionFind::new(count), vec![1; count]);
    for &node in &dfg.order {
        let only_read_here =
            dfg.graph[node].temps().map(|temp| dfg.value(temp)).filter(|value| value.uses == 1);
        for maker in only_read_here.filter_map(|value| value.maker) {
            let [own, other] = [node, maker].map(|node| partition.find_mut(node.index()));
            let size = sizes[own] + sizes[other];
            if size <= count / (clusters * share) + clusters && partition.union(own, other) {
                sizes[partition.find_mut(own)] = size;
            }
        }
    }
    let labels = partition.into_labeling();
    let mut heads: Vec<usize> =
        dfg.order.iter().map(|node| node.index()).filter(|&node| labels[node] == node).collect();
    heads.sort_by_key(|&head| Reverse(sizes[head]));
    let (mut loads, mut chosen) = (vec![0; clusters], vec![0; count]);
    for head in heads {
        chosen[head] = (0..clusters).min_by_key(|&cluster| loads[cluster]).unwrap_or(0);
        loads[chosen[head]] += sizes[head];
    }
    let groups = dfg.graph.node_indices().map(|node| {
        task.groups(node).into_iter().find(|group| group.first.index() == chosen[labels[node.index()]])
    });
    Assignment { groups: groups.collect(), ..Assignment::default() }
}
