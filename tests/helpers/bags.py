"""Writes ROS bags."""

import sqlite3
from contextlib import closing

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

EPOCH = 1_800_000_000 * 10**9
TOPIC = "/camera/image_raw"
STORES = {True: get_typestore(Stores.ROS1_NOETIC), False: get_typestore(Stores.ROS2_HUMBLE)}


def raw(array, encoding="bgr8", padding=0, **fields):
    rows = np.frombuffer(array.tobytes(), np.uint8).reshape(len(array), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    return "Image", {
        "height": array.shape[0],
        "width": array.shape[1],
        "encoding": encoding,
        "is_bigendian": int(array.dtype.byteorder == ">"),
        "step": rows.shape[1],
        "data": rows.ravel(),
    } | fields


def compressed(data, form="jpeg"):
    return "CompressedImage", {"format": form, "data": np.frombuffer(bytes(data), np.uint8)}


def camera_info(size, focal, distortion, model="plumb_bob", region=(0, 0, 0, 0)):
    matrix = [focal, 0, size[0] / 2, 0, focal, size[1] / 2, 0, 0, 1]
    arrays = {"d": distortion, "k": matrix, "r": np.eye(3).ravel(), "p": np.zeros(12)}
    return "CameraInfo", {
        "width": size[0],
        "height": size[1],
        "distortion_model": model,
        "binning_x": 0,
        "binning_y": 0,
        "roi": region,
    } | {name: np.array(values, float) for name, values in arrays.items()}


def write_bag(path, topics, storage="SQLITE3", compression=None, recorded=None, stamps=None):
    """`topics` gives each topic's messages. Times are ns, by default 25 frames a second.

    It is a ROS 1 bag if `path` ends in .bag, and otherwise a ROS 2 folder as Humble records it.
    """
    is_ros1 = path.suffix == ".bag"
    path.parent.mkdir(parents=True, exist_ok=True)
    if is_ros1:
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        mode = rosbag2.CompressionMode[compression or "NONE"]
        writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for topic, messages in topics.items():
            for index, (kind, fields) in enumerate(messages):
                kind = f"sensor_msgs/msg/{kind}"
                if topic not in connections:
                    connections[topic] = writer.add_connection(
                        topic, kind, typestore=STORES[is_ros1]
                    )
                time = EPOCH + index * 40_000_000 if recorded is None else int(recorded[index])
                stamp = time if stamps is None else int(stamps[index])
                writer.write(connections[topic], time, _packed(kind, fields, stamp, is_ros1))
    for file in path.glob("*.db3"):
        with closing(sqlite3.connect(file)) as base:
            base.executescript("drop table message_definitions; update schema set schema_version=3")
    return path


def _packed(kind, fields, stamp, is_ros1):
    store = STORES[is_ros1]
    time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
    header = store.types["std_msgs/msg/Header"](*[0][:is_ros1], time, "camera")
    fields = {n.upper() if is_ros1 and len(n) == 1 else n: value for n, value in fields.items()}
    if "roi" in fields:
        fields["roi"] = store.types["sensor_msgs/msg/RegionOfInterest"](*fields["roi"], False)
    pack = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    return pack(store.types[kind](header=header, **fields), kind)
