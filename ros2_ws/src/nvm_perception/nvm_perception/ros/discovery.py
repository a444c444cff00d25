"""Who can find our nodes. Anyone who can publish can move the robot, so by default nobody else."""

import fcntl
import os
import socket
from pathlib import Path

from nvm_perception.errors import InputError

RANGES = ("localhost", "subnet")

_LOOPBACK_PROFILE = Path(__file__).with_name("loopback_dds.xml")
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_GET_ADDRESS = 0x8915  # SIOCGIFADDR
_MULTICAST_PEER = "<locator><udpv4><address>239.255.0.1</address></udpv4></locator>"


def _address_of(interface: str) -> str:
    if interface not in (names := [name for _, name in socket.if_nameindex()]):
        valid = f"{', '.join(RANGES)}, or an interface: {', '.join(names)}"
        raise InputError(f"the discovery range is {interface!r} (valid: {valid})")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            answer = fcntl.ioctl(probe, _GET_ADDRESS, interface.encode().ljust(40, b"\0"))
        except OSError:
            raise InputError(f"{interface} has no IPv4 address: is its cable in?") from None
    return socket.inet_ntoa(answer[20:24])


def _profile_for(address: str) -> Path:
    """The loopback profile with one more address, or all if it is empty, and with multicast."""
    lines = _LOOPBACK_PROFILE.read_text().splitlines(keepends=True)
    dropped = ("metatraffic", "<!--", *([] if address else ["interfaceWhiteList"]))
    text = "".join(line for line in lines if not any(word in line for word in dropped))
    text = text.replace(
        "</interfaceWhiteList>", f"<address>{address}</address></interfaceWhiteList>"
    )
    text = text.replace("</initialPeersList>", f"{_MULTICAST_PEER}</initialPeersList>")
    folder = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    # Several nodes write it at once, while others read it.
    (partial := folder / f"nvm_{os.getpid()}.partial").write_text(text)
    return partial.replace(folder / f"nvm_{address or 'subnet'}_dds.xml")


def _cyclone_on(address: str) -> str:
    """On one address, or on Cyclone's own choice if it is empty, with multicast for discovery only.

    Cyclone would multicast any topic that has two readers, which puts depth on the robot's cable.
    """
    interface = address and f'<Interfaces><NetworkInterface address="{address}"/></Interfaces>'
    general = f"<General>{interface}<AllowMulticast>spdp</AllowMulticast></General>"
    return f"<CycloneDDS><Domain>{general}</Domain></CycloneDDS>"


def _is_ours(profile: str) -> bool:
    return profile == str(_LOOPBACK_PROFILE) or Path(profile).match("nvm_*_dds.xml")


def discovery_variables(reach: str) -> dict[str, str]:
    """The environment for ROS. `reach` is one of `RANGES`, or one network interface's name.

    Jazzy's setup script opens the subnet by itself, so only our own variable shows a user's wish.
    """
    reach = reach.lower() if reach.lower() in RANGES else reach
    address = "" if reach in RANGES else _address_of(reach)
    local, middleware = reach == "localhost", os.environ.get("RMW_IMPLEMENTATION")
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST" if local else "SUBNET"}
    fast_dds = not middleware or "fastrtps" in middleware
    if reach == "subnet":
        given = {name: os.environ[name] for name in _PROFILE_VARIABLES if os.getenv(name)}
        if all(map(_is_ours, given.values())) and fast_dds:
            variables |= dict.fromkeys(_PROFILE_VARIABLES, str(_profile_for("")))
        else:
            variables |= {name: "" for name, profile in given.items() if _is_ours(profile)}
            variables["CYCLONEDDS_URI"] = os.environ.get("CYCLONEDDS_URI") or _cyclone_on("")
    elif fast_dds:
        # ROS's own LOCALHOST listens on every interface, and answers a host that names us.
        variables |= dict.fromkeys(
            _PROFILE_VARIABLES, str(_LOOPBACK_PROFILE if local else _profile_for(address))
        )
        variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        variables["RMW_IMPLEMENTATION"] = middleware or "rmw_fastrtps_cpp"
    else:  # One that a shell still holds would open localhost to its interface.
        variables["CYCLONEDDS_URI"] = "" if local else _cyclone_on(address)
    if os.environ.get("ROS_DISTRO") == "humble":
        variables["ROS_LOCALHOST_ONLY"] = str(int(local))
    return {"NVM_DISCOVERY": reach, **variables}
