"""Draw mistakes on the packaged exam against training time.

python benchmarks/mistakes_chart.py OUT.html RUN ...
"""

import sys

import plotly.graph_objects as go

import sparring

figure = go.Figure(
    layout={"xaxis": {"title": "seconds of training", "type": "log"}, "template": "plotly_white"}
)
figure.update_yaxes(title="mistakes on the packaged exam", type="log", tickformat=".0%")
for run in map(sparring.open_run, sys.argv[2:]):
    graded = [line for line in run.metrics() if "mistake_rate" in line and line["seconds"] > 0]
    figure.add_scatter(
        x=[line["seconds"] for line in graded], y=[line["mistake_rate"] for line in graded], name=run.name
    )
figure.write_html(sys.argv[1])
print(f"The chart is in {sys.argv[1]}.")
