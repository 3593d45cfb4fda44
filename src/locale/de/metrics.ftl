metrics-by = { $metrics } nach { $dimensions }
metrics-top = Top { $count }
metrics-bottom = die letzten { $count }
metrics-since = seit { $day }
metrics-until = bis { $day }
metrics-before = Vergleichszeitraum
metrics-change = Veränderung
metrics-compared = { $title }: { $value }, gegenüber { $before } für { $period }
metrics-departs = Dies wurde nicht nach der vereinbarten Definition von { $metric } berechnet und kann davon abweichen.
metrics-unit =
    { $unit ->
        [millisecond] Millisekunde
        [second] Sekunde
        [minute] Minute
        [hour] Stunde
        [week] Woche
        [month] Monat
        [quarter] Quartal
        [fiscal_quarter] Geschäftsquartal
        [year] Jahr
        [fiscal_year] Geschäftsjahr
       *[day] Tag
    }
metrics-not-verifiable = Diese Antwort beruht auf einer definierten Kennzahl und braucht keine Freigabe.
