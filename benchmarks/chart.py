"""Draws the ratios of model races as a bar chart.

Usage: python benchmarks/chart.py ONE_THREAD.txt TWO_THREADS.txt > docs/race.svg
"""

import re
import sys
from pathlib import Path

SERIES = (("1 thread", "#1f6fb2"), ("2 threads", "#e08a1e"))
LEFT, UNIT, TOP, ROW, BAR = 150, 420, 46, 34, 12


def ratios(table: Path) -> dict[str, float]:
    rows = re.findall(r"^(\w+) +[\d.]+ +[\d.]+ +([\d.]+) ", table.read_text(), re.MULTILINE)
    return {name: float(ratio) for name, ratio in rows}


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR}" fill="{colour}"/>'


def main(tables: list[dict[str, float]]) -> None:
    height = TOP + ROW * len(tables[0]) + 26
    width = LEFT + UNIT * max(1.1, *(max(table.values()) for table in tables)) + 50
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}"')
    print('  font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>')
    print(text(LEFT, 16, "Time for a call, as a share of TensorFlow's; shorter is better"))
    print(f'<path d="M{LEFT + UNIT} {TOP - 6}V{height - 24}" stroke="#666" stroke-dasharray="4"/>')
    print(text(LEFT + UNIT, height - 8, "TensorFlow", "middle"))
    for row, name in enumerate(tables[0]):
        print(text(LEFT - 8, TOP + ROW * row + BAR + 4, name, "end"))
    for series, (table, (label, colour)) in enumerate(zip(tables, SERIES)):
        print(bar(LEFT + 110 * series, 24, BAR, colour), text(LEFT + 110 * series + 18, 34, label))
        for row, name in enumerate(tables[0]):
            y = TOP + ROW * row + (BAR + 1) * series
            print(bar(LEFT, y, UNIT * table[name], colour))
            print(text(LEFT + UNIT * table[name] + 5, y + BAR - 2, f"{table[name]:.2f}"))
    print("</svg>")


if __name__ == "__main__":
    main([ratios(Path(name)) for name in sys.argv[1:]])
