"""Load annotations, encode a mask and score detections."""

# exercise versions: >=2.0.2

import json
import os

os.environ["MPLBACKEND"] = "Agg"

import numpy as np
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

box = {"image_id": 1, "category_id": 1, "bbox": [2, 2, 10, 10]}
outline = [[2, 2, 12, 2, 12, 12, 2, 12]]
dataset = {
    "info": {},
    "licenses": [],
    "images": [{"id": 1, "width": 32, "height": 32}],
    "categories": [{"id": 1, "name": "cat"}],
    "annotations": [dict(box, id=1, area=100, iscrowd=0, segmentation=outline)],
}
with open("annotations.json", "w") as file:
    json.dump(dataset, file)
truth = COCO("annotations.json")
pixels = truth.annToMask(truth.loadAnns([1])[0])
assert mask.area(mask.encode(np.asfortranarray(pixels))) == 100
scoring = COCOeval(truth, truth.loadRes([dict(box, score=0.9)]), "bbox")
scoring.evaluate()
scoring.accumulate()
scoring.summarize()
assert scoring.stats[0] > 0.99
