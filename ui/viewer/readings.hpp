#pragma once

#include <QAbstractTableModel>

#include "core/report/view/measure.hpp"
#include "ui/work/view_item.hpp"

// An exhibit's values as text.
namespace lockstep::ui {

/// With all of its digits; both parts, of a complex one.
std::string elementText(const Piece& piece, const Shape& index);

/// One element of both sides, and how far apart they are.
std::string readingAt(const ViewItem& item, const Frame& frame, const Shape& index);

std::string statisticsText(const view::Statistics& found);

/// An array whose last axis has named columns.
class ArrayTable : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void show(const Frame& frame);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation way, int role) const override;

 private:
  Frame frame_;
};

}  // namespace lockstep::ui
