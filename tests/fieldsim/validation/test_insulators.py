import fieldsim


def test_every_trend_and_design_value_holds_and_says_what_it_is():
    study = fieldsim.validate("insulators", jobs=1)
    for table in (exhibit.rows for exhibit in study.exhibits.values()):
        assert table["holds"].all(), table[~table["holds"]].to_string()
        assert set(table["evidence"]) <= {"measured", "design value", "rating", "recalled"}
