"""Fit tabular and vision learners, and export one."""

# exercise versions: >=2.3

import os

os.environ["CUDA_VISIBLE_DEVICES"] = ""

import pandas
from fastai.tabular import all as tabular
from fastai.vision import all as vision
from PIL import Image

tabular.set_seed(0)
frame = pandas.DataFrame(
    {"kind": list("ab") * 10, "size": [1.0, None, 3.0, 4.0] * 5, "y": list("xy") * 10}
)
steps = [tabular.Categorify, tabular.FillMissing, tabular.Normalize]
rows = tabular.TabularDataLoaders.from_df(
    frame, procs=steps, cat_names=["kind"], cont_names=["size"], y_names="y", bs=8
)
learner = tabular.tabular_learner(rows, layers=[4], metrics=tabular.accuracy)
learner.fit_one_cycle(1)
learner.export("learner.pkl")
assert tabular.load_learner("learner.pkl").predict(frame.iloc[0])[2].shape == (2,)

for color in ("blue", "red"):
    os.makedirs(f"pictures/{color}")
    for number in range(5):
        Image.new("RGB", (40, 36), color).save(f"pictures/{color}/{number}.png")
changes = {"item_tfms": vision.Resize(32), "batch_tfms": vision.aug_transforms()}
pictures = vision.ImageDataLoaders.from_folder(
    "pictures", valid_pct=0.2, seed=0, bs=4, num_workers=0, **changes
)
# cnn_learner was renamed in 2.6.
build = getattr(vision, "vision_learner", None) or vision.cnn_learner
learner = build(pictures, vision.resnet18, pretrained=False, metrics=vision.error_rate)
learner.fit(1)
assert learner.predict("pictures/red/0.png")[0] in ("blue", "red")
