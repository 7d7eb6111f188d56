"""The parts of a page: cards, the chart, tables, the range picker and notices."""
