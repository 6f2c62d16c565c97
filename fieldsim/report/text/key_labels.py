"""Readable labels for a case's dotted keys."""

UNITS = {
    "_mg_cm2": "mg/cm²",
    "_percent": "%",
    "_s_m": "S/m",
    "_m_s": "m/s",
    "_kv_s": "kV/s",
    "_kpa": "kPa",
    "_deg": "°",
    "_kv_mm": "kV/mm",
    "_mm_min": "mm/min",
    "_mm": "mm",
    "_ul": "µl",
    "_hz": "Hz",
    "_kv": "kV",
    "_c": "°C",
    "_k": "K",
    "_m": "m",
    "_s": "s",
}
KEYS = {
    "pollution.esdd_mg_cm2": "Salt deposit, ESDD (mg/cm²)",
    "pollution.nsdd_mg_cm2": "Non-soluble deposit, NSDD (mg/cm²)",
    "pollution.conductance_s": "Layer conductance (S)",
    "pollution.state": "State of the layer",
    "condensation.subcooling_k": "Surface colder than the air by (K)",
    "condensation.heating_k": "Surface warmer than the air by (K)",
    "condensation.duration_s": "Time of condensation (s)",
    "air.relative_humidity_percent": "Relative humidity (%)",
    "air.dew_point_c": "Dew point (°C)",
    "air.altitude_m": "Altitude (m)",
    "electrodes.gap_mm": "Gap (mm)",
    "rain.rate_mm_min": "Rain (mm/min)",
    "droplets.count": "Number of droplets",
    "insulator.sheds.count": "Number of sheds",
    "source.voltage_kv": "Applied voltage (kV)",
    "rating.highest_kv": "Highest voltage for equipment (kV)",
}
TABLES = {
    "electrodes.live": "live electrode",
    "electrodes.ground": "ground electrode",
    "insulator.live": "live fitting",
    "insulator.ground": "ground fitting",
    "insulator.sheds": "shed",
    "droplets": "droplet",
    "pollution": "",
    "source": "",
    "rating": "",
}


def in_words(key: str) -> str:
    """Return a key's label with its unit, such as "Slab width (mm)" for slab.width_mm."""
    if key in KEYS:
        return KEYS[key]
    if key.startswith("parameters."):
        return f"Parameter {key.partition('.')[2]}"
    ending = next((ending for ending in UNITS if key.endswith(ending)), "")
    table, _, name = key.removesuffix(ending).rpartition(".")
    words = f"{TABLES.get(table, table.replace('.', ' '))} {name.replace('_', ' ')}".strip()
    return words[:1].upper() + words[1:] + (f" ({UNITS[ending]})" if ending else "")
