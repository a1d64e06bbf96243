"""The pages that volunteers see. The rules behind them are in `annotate.crowd`."""
