"""Written scenes, with boxes, from COCO annotation files and CLEVR scene files."""
