"""The page layout: header, side bar, read-outs and status line."""
