layout-first-rows = Primeiras { $shown } de { $total }
layout-latest-rows = Últimas { $shown } de { $total }
layout-more-than = mais de { $rows }
layout-first-columns = Primeiras { $shown } de { $total } colunas
layout-by = { $figure } por { $keys }
layout-so-far = { $period } (parcial)
layout-week-in-sentence = semana de { $day }
layout-day-of-month = { $day } { $month }
layout-quarter = T{ $quarter }
layout-yes = Sim
layout-no = Não
layout-item = Item
layout-value = Valor
layout-days =
    { $count } { $count ->
        [one] dia
       *[other] dias
    }
layout-note = Nota: { $note }
layout-verified = Consulta verificada
layout-defined-metric = Métrica definida
layout-sql-behind = O SQL dessa resposta:
layout-cut-short = cortado
layout-section-failed = A seção { $number } falhou: { $title }
layout-this-section-failed = Esta seção falhou. { $why }
layout-whole-report = O relatório completo, para encaminhar ou imprimir
layout-csv = As linhas em CSV
layout-csv-cut = O arquivo CSV está incompleto. { $cut }.
layout-chart = O gráfico
layout-not-attached = { $file } não pôde ser anexado: { $why }.
layout-questions-to-try = Perguntas para experimentar:
button-sql = Ver SQL
button-csv = Baixar CSV
button-chart = Como { $kind }
button-again = Executar de novo
button-schedule = Agendar
button-approve = Aprovar
button-reject = Rejeitar
