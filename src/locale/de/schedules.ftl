cadence-minutes =
    { $n ->
        [one] jede Minute
       *[other] alle { $n } Minuten
    }
cadence-hours =
    { $n ->
        [one] jede Stunde
       *[other] alle { $n } Stunden
    }
cadence-at = { $days } um { $time } ({ $zone })
cadence-daily = jeden Tag
cadence-weekday = Werktag
cadence-weekly = jeden { $days }
cadence-fortnightly = alle zwei Wochen am { $days }
cadence-monthly = am { $day } jedes Monats
cadence-quarterly = am { $day } jedes Quartals
cadence-day = { $day }. Tag
cadence-last-day = letzten Tag
cadence-ordinals = ersten zweiten dritten vierten letzten
cadence-nth-weekday = { $nth } { $weekday }
cadence-moment = { $weekday }, { $day }. { $month } { $year } um { $time }
schedule-label = Zeitplan { $number }, „{ $name }“
schedule-alert-label = Alarm { $number }, „{ $name }“
schedule-sent = { $label }, wird { $when } gesendet.
schedule-sent-to = { $label }, wird { $when } an { $to } gesendet.
schedule-checked = { $label }, wird { $when } geprüft.
schedule-checked-for = { $label }, wird { $when } für { $to } geprüft.
schedule-next-run = Nächster Lauf: { $moment }.
schedule-is-paused = Pausiert.
schedule-how-to-end = Zum Beenden schreiben Sie „pause schedule { $number }“ oder „remove schedule { $number }“.
schedule-not-kept = Es wurde nichts geplant. { $why }
schedule-private-answer = Dieser Kanal darf die Antwort nicht sehen. Fragen Sie mich per Direktnachricht.
schedule-unknown-time = „{ $when }“ kann ich nicht einhalten.
schedule-examples = Möglich sind etwa „jeden Montag um 9“, „am 1. jedes Monats“ oder „alle 2 Stunden“.
schedule-too-often = Zwischen zwei Läufen müssen mindestens { $minutes } Minuten liegen.
schedule-trial-failed = Ein Probelauf ist fehlgeschlagen. Bitte versuchen Sie es erneut.
schedule-too-many = Eine Person kann { $own } Zeitpläne haben, alle zusammen { $all }. Entfernen Sie zuerst einen.
schedule-not-yours = Sie haben keinen Zeitplan { $number }. Ändern kann ihn nur, wer ihn angelegt hat, oder ein Admin.
schedule-removed = Zeitplan { $number } ist entfernt.
schedule-paused = Zeitplan { $number } ist pausiert. Mit „resume schedule { $number }“ läuft er wieder.
schedule-running = Zeitplan { $number } läuft. { $next }
schedule-none = Hier gibt es keine Zeitpläne. Schreiben Sie unter einer Antwort „Schick das jeden Montag um 9“.
schedule-more = Und { $count } weitere.
schedule-how-to-change = Schreiben Sie „pause“, „resume“ oder „remove“, dann „schedule“ und die Nummer.
schedule-when = Wann soll ich es senden? Für eine andere Zeit antworten Sie etwa „Schick das jeden Freitag um 16 Uhr“.
schedule-offered = Werktags um 9;Montags um 9;Am Monatsersten um 9
schedule-usage = Nennen Sie, was wann gesendet werden soll: einen gespeicherten Bericht oder eine Frage, dann die Zeit.
schedule-filter-or-destination = Ich kann nicht erkennen, ob die Erwähnung zur Frage gehört oder das Ziel ist. Stellen Sie erst nur die Frage, und sagen Sie dann, wann und wohin die Antwort gesendet werden soll.
schedule-name-destination = Nennen Sie den Kanal oder die Person in derselben Nachricht wie die Zeit.
schedule-unknown-person = Ich weiß nicht, wer { $name } ist. Wählen Sie die Person aus der Liste, die @ öffnet.
schedule-cannot-send = Dorthin kann ich es nicht senden: { $why }.
schedule-cannot-send-to = An { $to } kann ich es nicht senden: { $why }.
schedule-may-not-post = es muss ein aktiver Kanal sein, in dem Sie und Tally Mitglied sind und schreiben dürfen
schedule-unchecked = Ich konnte die Rechte von { $to } nicht prüfen.
schedule-unseen-by = { $to } darf diese Daten nicht sehen.
schedule-unseen-here = Dieser Kanal darf diese Daten nicht mehr sehen.
schedule-needs-approval = Es braucht eine Freigabe und kann daher nicht an eine andere Person gehen.
schedule-query-failed = Die Abfrage lieferte kein verlässliches Ergebnis.
schedule-not-sent = ⚠ { $label }, wurde nicht gesendet. { $why }
schedule-set-up-by = Eingerichtet von { $name }.
schedule-late = Verspätet: Fällig war das am { $due }. Die Zahlen sind von jetzt.
schedule-report-heading = Geplanter Bericht: { $title }
schedule-had-to-pause = { $label }, ist pausiert. { $why } Ist das behoben, schreiben Sie „resume schedule { $number }“.
alert-promise = { $reading } Ich melde mich, wenn sich das ändert.
alert-unchecked = ⚠ { $label }, konnte nicht geprüft werden. { $why } Bis ich Entwarnung gebe, heißt Schweigen nicht, dass alles in Ordnung ist.
alert-stopped = Die Daten stocken: Seit dem { $day } ist nichts eingegangen, daher lässt sich „{ $title }“ nicht prüfen.
alert-figure-missing = In der Abfrage fehlt ein Wert.
alert-rows-missing = Die Abfrage ließ Zeilen aus, daher konnten nicht alle geprüft werden.
alert-met = { $title } liegt bei { $figure }, also { $threshold }.
alert-not-met = { $title } liegt bei { $figure }, also nicht { $threshold }.
alert-met-for = { $title } ist { $threshold } bei { $rows }.
alert-met-for-none = { $title }: Kein Wert ist { $threshold }.
alert-raised = 🔔 Alarm:
alert-cleared = ✓ Entwarnung:
alert-resumed = Es gehen wieder Daten ein.
alert-mended = Die Prüfung funktioniert wieder.
threshold-at-least = mindestens { $amount }
threshold-at-most = höchstens { $amount }
threshold-other-than = ungleich { $amount }
threshold-above = über { $amount }
threshold-below = unter { $amount }
threshold-exactly = genau { $amount }
