"""Who beats whom, as a graph."""

import networkx as nx
import numpy as np

from ...pages.sheet import Sheet
from ...pages.style import COLOURS, GREY, short
from ..document import Solution
from ..summary import grouped


def dominance(solution: Solution, sheet: Sheet) -> None:
    """Each side's players in layers. Players with the same payoffs share a box."""
    payoffs = np.round(solution.survivors, 9)
    sides = [
        ("Defenders", solution.defenders, solution.defender_dominance, payoffs),
        ("Adversaries", solution.adversaries, solution.adversary_dominance, payoffs.T),
    ]
    drawn = []
    for title, names, edges, rows in sides:
        if len(names) > 1:
            twins = grouped(range(len(names)), lambda i: rows[i].tobytes()).values()  # noqa: B023
            box = {names[i]: tuple(names[j] for j in group) for group in twins for i in group}
            graph: nx.DiGraph = nx.DiGraph()
            graph.add_nodes_from(box.values())
            graph.add_edges_from((box[a], box[b]) for a, b in edges)
            layers = [sorted(layer) for layer in nx.topological_generations(graph)]
            across = 2 if sheet.narrow else 5  # boxes
            layers = [layer[i : i + across] for layer in layers for i in range(0, len(layer), across)]
            labels = {node: "\n".join(short(name, 24) for name in node) for node in graph}
            heights = [0.45 + 0.15 * max(labels[node].count("\n") + 1 for node in layer) for layer in layers]
            drawn.append((title, graph, layers, labels, heights))
    totals = [sum(side[-1]) + 0.3 for side in drawn]
    grid = sheet.panels(len(drawn), 1, (sum(totals) + 0.2) / len(drawn), height_ratios=totals)
    for axes, (title, graph, layers, labels, heights) in zip(grid, drawn):
        middles = np.cumsum(heights) - np.array(heights) / 2
        frame = {"boxstyle": "round,pad=0.35", "facecolor": "#EAF3FA", "edgecolor": COLOURS[0]}
        boxes = {
            node: axes.text((i + 0.5) / len(layer), -y, labels[node], ha="center", va="center", fontsize=8, bbox=frame)
            for layer, y in zip(layers, middles)
            for i, node in enumerate(layer)
        }
        for a, b in graph.edges:
            arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 4, "shrinkB": 4}
            axes.annotate(
                "", (0.5, 1), (0.5, 0), boxes[b], boxes[a], arrowprops=arrow, zorder=0, annotation_clip=False
            ).set_in_layout(False)
        axes.set(xlim=(0, 1), ylim=(-sum(heights), 0), title=f"{title} at a budget of {solution.budget:,}")
        axes.set_axis_off()
