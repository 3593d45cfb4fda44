metrics-by = { $metrics } by { $dimensions }
metrics-top = top { $count }
metrics-bottom = bottom { $count }
metrics-since = since { $day }
metrics-until = up to { $day }
metrics-before = Earlier period
metrics-change = Change
metrics-compared = { $title }: { $value }, against { $before } for { $period }
metrics-departs = This was not worked out from the agreed definition of { $metric }, so it may differ from that figure.
metrics-unit =
    { $unit ->
        [millisecond] millisecond
        [second] second
        [minute] minute
        [hour] hour
        [week] week
        [month] month
        [quarter] quarter
        [fiscal_quarter] fiscal quarter
        [year] year
        [fiscal_year] fiscal year
       *[day] day
    }
metrics-not-verifiable = That answer comes from a defined metric, so it needs no approval.
