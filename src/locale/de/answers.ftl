headline-titled = { $title }: { $text }
headline-cell = { $heading } { $value }
headline-aside = { $text } ({ $aside })
headline-so-far = { $period }, bisher
headline-course = { $measure } ging von { $from } auf { $to }.
headline-highest =
    { $names } { $count ->
        [one] liegt
       *[other] liegen
    } bei { $measure } am höchsten, mit { $figure }.
headline-lowest =
    { $names } { $count ->
        [one] liegt
       *[other] liegen
    } bei { $measure } am niedrigsten, mit { $figure }.
headline-of-those-shown = { $measure } (unter den gezeigten)
headline-range = { $measure } liegt zwischen { $least } und { $most }.
headline-list = { $names }.
headline-rows = { $rows }.
headline-more-rows = mehr als { $rows }.
headline-of-rows-shown = angezeigt: { $rows }
headline-open-period = der letzte Zeitraum läuft noch
headline-skips-periods = Zeiträume ohne Daten fehlen im Durchschnitt
headline-no-label = (ohne)
headline-unreliable = Auf dieses Ergebnis ist kein Verlass. { $problems }
headline-no-rows = Es gibt keine Treffer.
headline-no-value = Dafür gibt es in den Daten keinen Wert.
count-more-than = mehr als { $count }
count-at-least = mindestens { $count }
count-of = { $count } von { $all }
number-words = null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf
change-rose = stieg um { $size }
change-fell = sank um { $size }
change-stayed = blieb gleich
change-up = plus { $size }
change-down = minus { $size }
change-unchanged = unverändert
change-above = { $size } über
change-below = { $size } unter
change-level = gleichauf mit
note-limited = Dies sind die ersten { $kept } von { $all }.
note-limited-uncounted = Dies sind die ersten { $kept }; es kann weitere geben.
note-capped = Es fehlen Zeilen: Dies sind die ersten { $kept } von { $rows }.
note-capped-uncounted = Es fehlen Zeilen: Dies sind die ersten { $kept }, und nicht alle wurden gezählt.
note-no-chart = Es wurde kein Diagramm erstellt. { $why }
note-run-again = Die früheren Zeilen waren abgelaufen, daher habe ich die Abfrage wiederholt.
note-not-saved = Diese Antwort ließ sich nicht speichern, eine Nachfrage kennt sie also nicht.
note-scanned = { $size } gelesen.
note-scanned-at-most = Höchstens { $size } gelesen.
note-readers-unknown = Ich konnte nicht prüfen, wer in diesem Kanal ist: { $why }.
clarify-database = Um welche Datenbank geht es?
comment-interrupted =
    Die Antwort wurde unterbrochen, bevor { $kind ->
        [summary] die Zusammenfassung
       *[comment] der Kommentar
    } geschrieben war.
comment-left-out =
    { $kind ->
        [summary] Die Zusammenfassung
       *[comment] Der Kommentar
    } entfällt, da die Daten den Text nicht stützen.
comment-failed =
    { $kind ->
        [summary] Die Zusammenfassung
       *[comment] Der Kommentar
    } ließ sich nicht schreiben. { $why }
comment-unfinished =
    { $kind ->
        [summary] Die Zusammenfassung
       *[comment] Der Kommentar
    } ist unvollständig. { $why }
report-none-saved = Es gibt keine gespeicherten Berichte.
report-saved = Gespeicherte Berichte:
report-name-one = Nenne einen gespeicherten Bericht oder ein Thema.
report-too-long = Ein Bericht hat höchstens { $most } Abschnitte; die übrigen entfallen.
report-section-failed = { $title }: fehlgeschlagen.
report-section-unreliable = { $title }: nicht verlässlich.
step-profile = Daten werden erkundet
step-plan = Frage wird gelesen
step-look = Daten werden gesichtet
step-run = Abfrage läuft
step-repair = Abfrage wird korrigiert
step-chart = Diagramm wird gezeichnet
step-comment = Ergebnisse werden gelesen
headline-unnamed = Wert
note-redacted = Geheimnisse und Kontaktdaten in { $column } waren für die Abfrage verborgen.
note-columns-left-out = Spalten von { $table }, die du nicht lesen darfst, fehlen.
note-private-columns = Aus Datenschutzgründen weggelassen: { $columns }.
note-rows-filtered = Enthalten sind nur die Zeilen von { $table }, die du sehen darfst.
note-values-hidden = Einige Werte von { $column } sind aus Datenschutzgründen verborgen.
