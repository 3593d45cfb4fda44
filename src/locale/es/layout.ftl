layout-first-rows = Primeras { $shown } de { $total }
layout-latest-rows = Últimas { $shown } de { $total }
layout-more-than = más de { $rows }
layout-first-columns = Primeras { $shown } de { $total } columnas
layout-by = { $figure } por { $keys }
layout-so-far = { $period } (en curso)
layout-week-in-sentence = la semana del { $day }
layout-day-of-month = { $day } { $month }
layout-quarter = T{ $quarter }
layout-yes = Sí
layout-no = No
layout-item = Dato
layout-value = Valor
layout-days =
    { $count } { $count ->
        [one] día
       *[other] días
    }
layout-note = Nota: { $note }
layout-verified = Consulta verificada
layout-defined-metric = Métrica definida
layout-sql-behind = El SQL de esa respuesta:
layout-cut-short = recortado
layout-section-failed = La sección { $number } falló: { $title }
layout-this-section-failed = Esta sección falló. { $why }
layout-whole-report = El informe completo, para reenviar o imprimir
layout-csv = Las filas en CSV
layout-csv-cut = El archivo CSV está incompleto. { $cut }.
layout-chart = El gráfico
layout-not-attached = { $file } no se pudo adjuntar: { $why }.
layout-questions-to-try = Preguntas para probar:
button-sql = Ver SQL
button-csv = Descargar CSV
button-chart = Como { $kind }
button-again = Repetir
button-schedule = Programar
button-approve = Aprobar
button-reject = Rechazar
