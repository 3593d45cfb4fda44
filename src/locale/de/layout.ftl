layout-first-rows = Die ersten { $shown } von insgesamt { $total }
layout-latest-rows = Die neuesten { $shown } von insgesamt { $total }
layout-more-than = mehr als { $rows }
layout-first-columns = Die ersten { $shown } von { $total } Spalten
layout-by = { $figure } nach { $keys }
layout-so-far = { $period } (bisher)
layout-week-in-sentence = der Woche ab { $day }
layout-day-of-month = { $day }. { $month }
layout-quarter = Q{ $quarter }
layout-yes = Ja
layout-no = Nein
layout-item = Merkmal
layout-value = Wert
layout-days =
    { $count } { $count ->
        [one] Tag
       *[other] Tage
    }
layout-note = Hinweis: { $note }
layout-verified = Geprüfte Abfrage
layout-defined-metric = Definierte Kennzahl
layout-sql-behind = Das SQL hinter dieser Antwort:
layout-cut-short = gekürzt
layout-section-failed = Abschnitt { $number } ist fehlgeschlagen: { $title }
layout-this-section-failed = Dieser Abschnitt ist fehlgeschlagen. { $why }
layout-whole-report = Der ganze Bericht, zum Weiterleiten oder Drucken
layout-csv = Die Zeilen als CSV
layout-csv-cut = Die CSV-Datei ist unvollständig. { $cut }.
layout-chart = Das Diagramm
layout-not-attached = { $file } konnte nicht angehängt werden: { $why }.
layout-questions-to-try = Fragen zum Ausprobieren:
button-sql = SQL anzeigen
button-csv = CSV herunterladen
button-chart = Als { $kind }
button-again = Erneut ausführen
button-schedule = Planen
button-approve = Genehmigen
button-reject = Ablehnen
