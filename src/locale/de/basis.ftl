basis-period = { $name }: { $when }
basis-since = ab { $first }
basis-until = bis { $last }
basis-newest = neuester gesehener Eintrag in { $row }: { $day }
basis-more-filters =
    { $count } { $count ->
        [one] weiterer
       *[other] weitere
    } Filter
basis-true = wahr
basis-false = falsch
basis-is = { $name } ist { $value }
basis-is-not = { $name } ist nicht { $value }
basis-is-within = { $name }: { $value }
basis-is-empty = { $name } ist leer
basis-is-filled = { $name } ist gefüllt
basis-is-below = { $name } liegt unter { $value }
basis-is-at-most = { $name } ist höchstens { $value }
basis-is-above = { $name } liegt über { $value }
basis-is-at-least = { $name } ist mindestens { $value }
basis-is-before = { $name } liegt vor { $value }
basis-is-no-later = { $name } ist spätestens { $value }
basis-is-after = { $name } liegt nach { $value }
basis-is-no-earlier = { $name } ist frühestens { $value }
basis-is-between = { $name } liegt zwischen { $value }
basis-is-not-between = { $name } liegt nicht zwischen { $value }
basis-is-like = { $name } passt zu { $value }
basis-is-not-like = { $name } passt nicht zu { $value }
basis-is-in = { $name } steht in { $value }
basis-is-not-in = { $name } steht nicht in { $value }
basis-has-match = { $result } hat einen Treffer
basis-has-no-match = { $result } hat keinen Treffer
basis-not = nicht ({ $condition })
basis-other-condition = eine weitere Bedingung zu { $names }
basis-one-of = einer von { $count } genannten Werten
basis-or-else = { $value } (ersatzweise { $other })
basis-where = { $value }, sofern gilt: { $condition }
basis-fixed-value = ein fester Wert
basis-calculation = eine Berechnung aus { $names }
basis-earlier-rows = die bisherigen Zeilen
basis-result-of = Ergebnis von Schritt { $step }
basis-count-rows = Anzahl der Zeilen
basis-count = Anzahl von { $value }
basis-count-distinct = Anzahl verschiedener Werte von { $value }
basis-sum = Summe von { $value }
basis-average = Durchschnitt von { $value }
basis-median = Median von { $value }
basis-least = Minimum von { $value }
basis-greatest = Maximum von { $value }
basis-time-of = Uhrzeit von { $name }
basis-day-of = Tag von { $name }
basis-week-of = Woche von { $name }
basis-month-of = Monat von { $name }
basis-quarter-of = Quartal von { $name }
basis-year-of = Jahr von { $name }
method-questions = wie hast du das berechnet|wie wurde das berechnet|wie kommst du darauf
method-no-result = Hier gibt es noch kein Ergebnis zu erklären. Stell zuerst eine Frage.
method-unknown = Diese Abfrage kann ich nicht in einfache Schritte fassen. Ihr SQL zeigt genau, was lief.
method-opening = So habe ich gerechnet:
method-opening-titled = So habe ich „{ $title }“ berechnet:
method-assumption = Meine Annahme: { $assumption }
method-table = { $rows }
method-generated = eine erzeugte Liste
method-take = Ausgangspunkt: { $rows }.
method-match = Verknüpft mit: { $rows }.
method-add = Ergänzt um: { $rows }, soweit vorhanden.
method-pair = Jede Zeile kombiniert mit: { $rows }.
method-stack = Aneinanderhängen: { $results }.
method-combine = Ohne Wiederholungen vereinen: { $results }.
method-keep = Nur behalten, wo gilt: { $conditions }.
method-for-matching = { $condition } (nur für die Verknüpfung)
method-group = Gruppieren nach: { $keys }.
method-work-out = Berechnen: { $figures }.
method-named = { $name } = { $value }
method-keep-groups = Nur Gruppen behalten, für die gilt: { $conditions }.
method-distinct = Doppelte Zeilen entfernen.
method-sort-down = Absteigend sortieren nach: { $key }.
method-sort-up = Aufsteigend sortieren nach: { $key }.
method-first-of-each = Jeweils die erste Zeile behalten für: { $keys }.
method-skip = Am Anfang { $count } überspringen.
method-limit =
    Die { $count ->
        [one] erste Zeile
       *[other] ersten { $count } Zeilen
    } behalten.
method-too-long = Filtern und verknüpfen, in mehr Schritten, als hier Platz haben. Das SQL zeigt jeden.
basis-rank-down = Rang nach { $key }, absteigend
basis-rank-up = Rang nach { $key }, aufsteigend
basis-overall = { $value } über alle Zeilen
basis-within = { $value }, je { $keys }
basis-contains = { $name } enthält { $value }
basis-lacks = { $name } enthält nicht { $value }
basis-starts-with = { $name } beginnt mit { $value }
method-metric = Diese Schritte folgen der vereinbarten Definition der Kennzahl.
basis-otherwise = { $value }, sonst { $other }
method-except = Ausgangspunkt: { $rows }, ohne das, was hier vorkommt: { $results }.
method-intersect = Nur das Gemeinsame behalten: { $results }.
basis-newest-data = neueste gesehene Daten: { $day }
